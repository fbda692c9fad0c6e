import unittest

from functions import greet


class Greeting(unittest.TestCase):
    def test_has_the_name_in_it(self) -> None:
        self.assertEqual(greet("Ada"), "Hello Ada")
