"""Failures that a user can act on. Exit codes follow sysexits.h, so that systemd can tell them apart."""


class MailimmuneError(Exception):
    """A problem, and the next step that the user can take."""

    exit_code = 1

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}".strip()


class UnreachableError(MailimmuneError):
    """A server is away or asks us to wait. Trying again later may work."""

    exit_code = 69

    def __init__(self, problem: str, remedy: str = "", retry_after: float = 0) -> None:
        super().__init__(problem, remedy)
        self.retry_after = retry_after


class StateError(MailimmuneError):
    """The database is damaged, too new, or cannot be written."""

    exit_code = 74


class AlreadyRunningError(MailimmuneError):
    """Another process owns this mailbox's state."""

    exit_code = 75


class SignInError(MailimmuneError):
    """The password or token was rejected. Trying it again could lock the account."""

    exit_code = 77


class ConfigError(MailimmuneError):
    """The config is wrong, or does not fit the server."""

    exit_code = 78
