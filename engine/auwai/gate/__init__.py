"""Whether a subject meets a policy, and if not, why."""
