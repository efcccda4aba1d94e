"""Turns runs into findings, with the evidence that judges and probes gather."""
