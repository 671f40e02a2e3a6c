from hyperbit.cli.main import main

main()
