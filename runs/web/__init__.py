"""The pages, the REST API and the live stream. They translate, then call `runs.service`."""
