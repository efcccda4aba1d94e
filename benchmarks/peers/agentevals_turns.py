import sys

from agentevals.genai.extract import extract_turns
from agentevals.loader.otlp import OtlpJsonLoader

print(sum(len(extract_turns(trace)) for trace in OtlpJsonLoader().load(sys.argv[1])))
