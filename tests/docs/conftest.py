def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the samples that are marked slow, and nothing else")


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if item.originalname.endswith("slow_samples") == config.getoption("slow")]


def pytest_terminal_summary(terminalreporter):
    """Names skipped tests as cmocka does, for scripts/check-skips."""
    for report in terminalreporter.stats.get("skipped", []):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        terminalreporter.write_line(f"[  SKIPPED ] {report.nodeid.rpartition('::')[2]} ({reason})")
