"""`python -m tosa_validator` is `tosa-validate`."""

from tosa_validator.cli import main

if __name__ == "__main__":
    main()
