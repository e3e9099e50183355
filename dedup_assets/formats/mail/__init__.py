"""Mail, as EML, Outlook MSG or mbox."""
