from gsjepa.cli import main

main()
