def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the samples that are marked slow, and nothing else")


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if item.originalname.endswith("slow_samples") == config.getoption("slow")]
