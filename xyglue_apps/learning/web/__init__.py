"""The pages, the API and the admin parts of capture. Only the web settings load these."""
