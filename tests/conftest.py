def pytest_terminal_summary(terminalreporter):
    """Names skipped tests as cmocka does, for scripts/check-skips."""
    for report in terminalreporter.stats.get("skipped", []):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        terminalreporter.write_line(f"[  SKIPPED ] {report.nodeid.rpartition('::')[2]} ({reason})")
