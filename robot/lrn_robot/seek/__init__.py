"""Links into other people's sites: remembering what they lead to, and finding it again."""
