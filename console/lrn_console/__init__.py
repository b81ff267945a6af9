"""The front ends that authors use."""
