# Vite ignores PORT, so `wt-env run -- npm run dev` adds --port and --strictPort.
# Local URLs in the env files, such as VITE_API_URL, follow the ports that move.
