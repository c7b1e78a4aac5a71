"""The pages, the API and the admin parts of templates. Only the web settings load these."""
