"""The command of each pipeline."""

from typing import Annotated, Any

from gazeline.cli import options
from gazeline.engine.pipeline import Pipeline


def command_for(pipeline: Pipeline) -> options.Command:
    def command(
        out: options.Out,
        sources: Annotated[list[str] | None, options.sources(pipeline.sources)] = None,
        run_id: options.RunId = None,
        config: options.Config = None,
        **settings: Any,
    ) -> None:
        from gazeline.cli.running import finish, run_to_the_end

        finish(run_to_the_end(pipeline.name, sources or [], out, settings, run_id, config))

    return command
