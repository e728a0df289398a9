from gazeline.engine.settings import Settings


class LinesSettings(Settings):
    TITLE = "Lines"

    shortest: int = 1
    """Count only the lines with so many characters."""
