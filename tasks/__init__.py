"""The Prefect tasks of each flow, in the module of the same name. They call the packages, and hold no rules."""
