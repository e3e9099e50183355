from dedup_assets.cli import main

main()
