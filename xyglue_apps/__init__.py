"""Django apps around runs. Each keeps the label under which its tables were made."""
