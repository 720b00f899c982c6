import sys

from verification_oracle.commands import main

sys.exit(main(sys.argv[1:], "python -m verification_oracle"))
