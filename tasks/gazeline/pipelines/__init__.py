"""Each pipeline, and the three steps that run any of them: plan, process and publish."""
