from xceweb.cli import main

main()
