"""What a language model attends to while it answers. Only `tracer` needs torch and transformers."""
