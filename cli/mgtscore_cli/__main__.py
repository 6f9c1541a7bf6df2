from mgtscore_cli.main import main

main()
