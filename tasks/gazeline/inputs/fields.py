"""Types of settings that more than one pipeline has."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode

from gazeline.inputs.files import absolute


def _listed(value: Any) -> Any:
    """One value stands for a list of one; a variable gives several as a JSON list."""
    if isinstance(value, str):
        return json.loads(value) if value.startswith('["') else [value]
    return value


Texts = Annotated[list[str], NoDecode, BeforeValidator(_listed)]
Location = Annotated[str, AfterValidator(absolute)]
Locations = Annotated[list[Location], NoDecode, BeforeValidator(_listed)]
