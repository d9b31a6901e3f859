#!/usr/bin/env python
from hub.cli import main

if __name__ == "__main__":
    main()
