"""YAML as frozen, validated objects. Every refusal names a file and a line."""
