from sensegraft.cli import main

main()
