"""A scenario's steps: seeing them beside a build's output, and editing them."""
