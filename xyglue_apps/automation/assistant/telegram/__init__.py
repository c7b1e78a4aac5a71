"""The Telegram channel. Only `adapter` imports python-telegram-bot."""
