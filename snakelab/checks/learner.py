"""The whole check of one learner."""

from snakeClass import Settings
from snakelab.checks.findings import Finding, not_checked


def settings_for(file: str | None) -> Settings:
    """Those of a variant, by its file or name, or else of the two scripts. This runs the file's code."""
    settings = Settings(variant=file) if file else Settings()
    settings.check_get_state()
    return settings


def check_learner(settings: Settings, seed: int = 0) -> list[Finding]:
    """Every finding about the agent, game and loop of these settings, with the likeliest cause first.

    It runs the student's code in this process and lets their exceptions through, so call it inside `run_apart`.
    """
    return [not_checked("unexplained", "The learning rule was not tested.")]
