"""Where the process of one run in an evaluation starts."""

from xyglue_site.startup import load_django, open_database

if __name__ == "__main__":
    load_django()
    open_database()
    from runs.evaluation.strategies import main

    main()
