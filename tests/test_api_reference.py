from tools.api_reference import REFERENCE_PATH, render_reference


def test_api_reference_is_current():
    assert REFERENCE_PATH.read_text(encoding="utf-8") == render_reference(), "Run: python -m tools.api_reference"
