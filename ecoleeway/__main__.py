from ecoleeway.cli import main

main()
