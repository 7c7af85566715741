"""What every form gets without asking, through `{% csrf_token %}`, `core/field.html` and one middleware."""
