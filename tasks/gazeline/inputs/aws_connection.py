"""Reach S3 as an Airflow Connection says."""

from collections.abc import Mapping
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError

from gazeline.errors import InputError


def s3_options(login: str | None, password: str | None, extra: Mapping[str, Any]) -> dict[str, Any]:
    """s3fs arguments from the fields of an Airflow Connection of the `aws` type.

    They mean what they do to Airflow's Amazon provider.
    """
    if "role_arn" in extra:
        raise InputError(
            "Gazeline does not assume a Connection's role_arn. Name an AWS profile that does."
        )
    own = extra.get("service_config", {}).get("s3", {})
    config = dict(extra.get("config_kwargs") or {})
    if is_unsigned := config.get("signature_version") == "unsigned":
        del config["signature_version"]
    try:
        Config(**config)
    except (TypeError, BotoCoreError) as error:
        raise InputError(f"The Connection's config_kwargs are wrong: {error}") from None
    options = {
        "key": login or extra.get("aws_access_key_id"),
        "secret": password or extra.get("aws_secret_access_key"),
        "token": extra.get("aws_session_token"),
        "endpoint_url": own.get("endpoint_url", extra.get("endpoint_url")),
        "profile": extra.get("profile_name"),
        "client_kwargs": {name: extra[name] for name in ("region_name", "verify") if name in extra},
        "config_kwargs": config,
        "anon": is_unsigned,
    }
    return {name: value for name, value in options.items() if value}
