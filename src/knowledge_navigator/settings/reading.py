"""Limits on reading one file."""

from pydantic import BaseModel, Field


class ReadLimits(BaseModel):
    max_file_mb: int = Field(500, ge=1, description="The largest file that is read, in megabytes.")
    max_pages: int = Field(10_000, ge=1, description="The most pages or slides in a document.")
    max_rows: int = Field(1_100_000, ge=1, description="The most rows in a spreadsheet or `.jsonl` file.")
    max_cells: int = Field(30_000_000, ge=1, description="The most cells in a spreadsheet or table.")
    max_megapixels: int = Field(150, ge=1, description="The largest image that is read by OCR.")
    max_nesting: int = Field(100, ge=1, description="The deepest nesting in JSON, YAML and markup.")
    max_archive_depth: int = Field(3, ge=1, description="How deep archives and attachments may nest.")
    max_archive_members: int = Field(100_000, ge=1, description="The most files in an archive.")
    max_unpacked_mb: int = Field(
        2_000, ge=1, description="The most that an archive or Office file may unpack to, in megabytes."
    )
    read_timeout: float = Field(1_800, gt=0, description="Seconds that reading one file may take.")
    read_memory_mb: int = Field(4_000, ge=200, description="Megabytes that reading one file may take.")
