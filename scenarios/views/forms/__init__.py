"""What every form gets without asking, through `{% csrf_token %}`, `parts/field.html` and one middleware."""
