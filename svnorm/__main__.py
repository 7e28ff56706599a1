from svnorm.cli.main import run

run()
