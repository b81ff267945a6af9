"""An author's repository."""

import subprocess


def git(folder, *arguments):
    who = ["-c", "user.name=Author", "-c", "user.email=author@agri.test", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def commit(folder, message="Change"):
    git(folder, "add", "--all")
    git(folder, "commit", "--message", message)
