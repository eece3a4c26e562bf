"""What each pass does, in a sentence."""


def known_pass_names() -> list[str]:
    return []
