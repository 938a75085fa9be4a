# Vite ignores PORT, so `wt-env run` adds --port and --strictPort to its script.
# Local URLs in the env files, such as VITE_API_URL, follow the ports that move.
