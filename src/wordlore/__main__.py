from wordlore.cli.app import main

main()
