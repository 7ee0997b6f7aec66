"""Pull requests on GitHub and Gitea: `publish`, and the CI jobs that `install` writes."""
