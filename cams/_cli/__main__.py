from cams._cli import main

main()
