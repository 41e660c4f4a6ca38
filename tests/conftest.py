"""Property tests are seeded and quick. `--hypothesis-profile long` runs many more examples, new ones each time."""

from hypothesis import HealthCheck, settings

_untimed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=25, derandomize=True, **_untimed)
settings.register_profile("long", max_examples=500, derandomize=False, **_untimed)
settings.load_profile("quick")
