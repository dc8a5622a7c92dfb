from stepgist.cli.main import main

main()
