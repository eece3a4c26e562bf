from hypothesis import HealthCheck, settings

settings.register_profile(
    "irviz", derandomize=True, deadline=None, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("irviz")
