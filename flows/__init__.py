"""The stages of the loop, each an outline of tasks and each deployable on Prefect."""
