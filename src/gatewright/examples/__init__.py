"""Example projects: small real agents with their contracts and cases."""
